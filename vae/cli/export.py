"""vae export"""

from argparse import Namespace

import vae


def run(options: Namespace) -> int:
    folder = vae.export(options.model, options.out)
    print(f"Saved encoder.onnx and decoder.onnx in {folder}. Its README.txt says how to use them.")
    return 0
