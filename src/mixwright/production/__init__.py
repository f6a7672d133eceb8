"""More than one design at a time: trials, catalogs, acceptance and drift."""
