"""Terms, the kernel that proves statements about them, and the search that feeds it."""
