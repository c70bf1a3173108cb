"""CSV, workbooks, GeoJSON and OSRM as cells, and a problem from those cells."""
