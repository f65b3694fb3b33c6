from fusion_core.ui.shell import ensure

ensure()
