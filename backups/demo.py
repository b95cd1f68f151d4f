"""The demo's backup, which the worker makes once the demo is served."""

from backups.services import order_backup
from demo.trade import Trade, key


def finish(trade: Trade) -> None:
    order_backup(trade.isp.owner, request_id=key())
