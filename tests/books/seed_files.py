from backups.services import order_backup
from backups.tasks import make_backups
from books.exports.services import order_export
from books.reconciliation import Finding, save_result
from books.tasks import make_exports
from core import clock
from tests.support.api import key
from tests.support.scenes import OWNER, SELLERS


def seed(stage):
    world = stage.world
    export = order_export(world.actor(stage.reseller), request_id=key(), kind="journal").record
    backup = order_backup(world.actor(), request_id=key()).record
    make_exports()
    make_backups()
    stage.ids |= {"export_id": export.id, "backup_id": backup.id}
    finding = Finding("", "activations", "user_activations", 1, "key", stage.text(), stage.text())
    save_result(world.tenant, [finding], clock.now())
    stage.post("export_order", {"kind": "users", "format": "csv"}, roles=SELLERS | {"auditor"})
    stage.post("backup_order", {"in_clear": "on"}, roles=OWNER)
    stage.post("reconcile", {}, roles={"owner", "auditor"})
