"""Every view and example query, one `.sql` file each."""
