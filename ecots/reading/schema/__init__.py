"""What the cells of a sheet are: headers, roles, dates, numbers and units."""
