"""The journal, the HDF5 session file, table import and export."""
