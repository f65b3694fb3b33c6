"""The application over ``fusion_core``: command line, dashboard, lessons, figures and exports."""
