from backups.services import order_backup
from backups.tasks import make_backups
from books.exports.services import order_export
from books.tasks import make_exports
from tests.support.api import key
from tests.support.scenes import OWNER, READERS, SELLERS, Scene, scene

WITH_AN_EXPORT = {"owner", "auditor", "reseller"}


def an_export(world):
    export = order_export(world.actor(world.reseller), request_id=key(), kind="users").record
    make_exports()
    return export


def a_backup(world):
    backup = order_backup(world.actor(), request_id=key()).record
    make_backups()
    return backup


@scene("POST", "exports")
def ordering_an_export(world):
    others = [{"kind": "users"}, {"format": "xlsx"}, {"from": "2031-01-01"}, {"to": "2031-01-01"}]
    return Scene(
        "exports",
        SELLERS | {"auditor"},
        {"kind": "journal"},
        names_a_row=False,
        others=others,
        key_optional=True,
    )


@scene("GET", "exports")
def listing_exports(world):
    return Scene("exports", READERS, seen_by=WITH_AN_EXPORT, listed={"id": an_export(world).id})


@scene("GET", "exports/<id:export_id>")
def reading_an_export(world):
    return Scene(f"exports/{an_export(world).id}", READERS, seen_by=WITH_AN_EXPORT)


@scene("GET", "exports/<id:export_id>/download")
def downloading_an_export(world):
    return Scene(f"exports/{an_export(world).id}/download", READERS, seen_by=WITH_AN_EXPORT)


@scene("POST", "backups")
def ordering_a_backup(world):
    return Scene("backups", OWNER, {}, names_a_row=False, key_optional=True)


@scene("GET", "backups")
def listing_backups(world):
    return Scene("backups", OWNER, listed={"id": a_backup(world).id})


@scene("GET", "backups/<id:backup_id>")
def reading_a_backup(world):
    return Scene(f"backups/{a_backup(world).id}", OWNER)


@scene("GET", "backups/<id:backup_id>/download")
def downloading_a_backup(world):
    return Scene(f"backups/{a_backup(world).id}/download", OWNER)
