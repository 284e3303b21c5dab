"""What every adapter and the command line do alike."""
