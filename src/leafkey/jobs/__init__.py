"""The work done on one file, shared by the command line and the web page."""
