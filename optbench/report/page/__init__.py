"""`report.html`: a comparison as one page that works offline."""
