from io import BytesIO

from pypdf import PdfReader

from files.pdf.sheet import PdfSheet


def test_a_recording_in_another_script_can_be_pasted_on_a_later_page():
    sheet = PdfSheet("Vouchers")
    sheet.add_page()
    start = sheet.start_recording()
    sheet.pen(12, bold=True)
    sheet.cell(50, 5, sheet.printable("ኢትዮ Net"))
    recording = sheet.stop_recording(start)
    sheet.add_page()
    sheet.paste(recording, 10, 10)

    assert "ኢትዮ Net" in " ".join(PdfReader(BytesIO(sheet.output())).pages[1].extract_text().split())
