"""The tags on Dagster's runs that Shelfcast reads or sets."""

RETAILER_TAG = "dagster/partition/retailer"
WEEK_TAG = "dagster/partition/week"
BACKFILL_TAG = "dagster/backfill"
CATCH_UP_TAG = "shelfcast/catch_up"
ACCEPT_TAG = "shelfcast/accept"
KILLED_TAG = "shelfcast/killed"
