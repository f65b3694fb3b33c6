"""The dashboard. Start it with `fusion-lab` or `streamlit run app.py`."""

from fusion_lab.ui.shell import main

main()
