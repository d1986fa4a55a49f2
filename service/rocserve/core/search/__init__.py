"""The search for weak slices, on tables of counts. It only proposes: each slice is then judged on its own rows."""
