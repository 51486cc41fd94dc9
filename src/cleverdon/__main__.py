"""The start of the `cleverdon` command."""

import gc


def main() -> None:
    gc.set_threshold(0)  # imports make no garbage; `launch` sets the threshold for the work
    from cleverdon.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
