"""Sends a file, to the API's callers and the admin UI alike."""

from typing import IO

from django.http import FileResponse

CONTENT_TYPES = {
    "csv": "text/csv",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "gz": "application/gzip",
    "age": "application/octet-stream",
    "journal": "text/plain; charset=utf-8",
    "pdf": "application/pdf",
    "zip": "application/zip",
}


def attachment(file: IO[bytes], name: str) -> FileResponse:
    response = FileResponse(
        file,
        as_attachment=True,
        filename=name,
        content_type=CONTENT_TYPES[name.rpartition(".")[2]],
        headers={"Cache-Control": "no-store"},
    )
    response.block_size = 2**16
    return response
