"""A result as HTML, text, CSV and DICOM."""
