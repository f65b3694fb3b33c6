import argparse


def main() -> int:
    from fusion_core.cli.launch import launch

    p = argparse.ArgumentParser()
    p.add_argument("--host", default="127.0.0.1")
    p.add_argument("--port", type=int)
    p.add_argument("--jobs", type=int)
    p.add_argument("--scheduler")
    p.add_argument("--shared", action="store_true")
    p.add_argument("--no-browser", action="store_true")
    launch(p.parse_args())
    return 0
