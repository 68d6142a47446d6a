"""Every network, behind one interface and on one runtime."""
