"""The input columns that have a meaning of their own."""

SERIES = ["product_code", "region_code"]
SINGLE_REGION = "ALL"

PROMOTION_FLAGS = ("is_promo", "is_single_price_promo", "is_multibuy_promo")
OFF_PROMOTION = {
    **dict.fromkeys(PROMOTION_FLAGS, 0.0),
    "rel_promo_price": 1.0,
    "planned_promo_vol": 0.0,
    "promo_strength": 0.0,
}
"""What each promotion column holds when there is no promotion."""

PRICES = ("price", "regular_price", "relative_price")
CENSORING_FLAGS = ("is_closed", "is_stockout")
CALENDAR_FLAGS = ("is_public_holiday", "is_holiday_ahead")

FLAGS = (*PROMOTION_FLAGS, *CENSORING_FLAGS)
KNOWN_COVARIATES = (*OFF_PROMOTION, *PRICES, *CENSORING_FLAGS)
"""Used whenever a file has them. Any other column is used only when the user names it."""
