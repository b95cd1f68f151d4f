from books.models.duplicates import Dismissal
from books.models.files import Backup, Export
from books.models.printing import Printout
from books.models.reconciliations import Reconciliation

__all__ = ["Backup", "Dismissal", "Export", "Printout", "Reconciliation"]
