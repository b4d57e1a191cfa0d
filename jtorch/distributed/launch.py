"""The older launcher, which also passes `--local-rank=N` to each process."""

from collections.abc import Sequence

from jtorch.distributed.run import carry_out, get_args_parser


def main(args: Sequence[str] | None = None) -> None:
    """Carry out a command line, which has the flags of `jtorch.distributed.run`."""
    parser = get_args_parser()
    parser.prog = "python -m jtorch.distributed.launch"
    parser.add_argument("--use-env", "--use_env", action="store_true", help="pass no --local-rank")
    parser.set_defaults(use_env=False)
    carry_out(parser, args)


if __name__ == "__main__":
    main()
