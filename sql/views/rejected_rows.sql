-- One row per line that could not be read.
SELECT d.retailer, d.kind, d.file, r.line, r.reason
FROM stored.rejected_rows AS r
JOIN deliveries AS d USING (delivery_id)
