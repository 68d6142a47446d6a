"""Tools that write the package's generated files. Run each as `python -m scripts.NAME`."""
