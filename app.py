"""The dashboard. Start it with `fusion-lab` or `streamlit run app.py`."""

from fusion_core.ui.shell import main

main()
