"""What planners read: the weeks ahead, new products, and what past promotions did."""
