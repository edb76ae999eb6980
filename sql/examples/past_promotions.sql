-- What past promotions added, less the dip afterwards and what the category lost.
SELECT retailer, product_code, first_week, weeks, extra_units, dip_units, taken_from_category, net_units
FROM promotion_effect
ORDER BY net_units DESC
