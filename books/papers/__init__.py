"""What goes on paper: vouchers, invoices and credit notes, as PDFs."""
