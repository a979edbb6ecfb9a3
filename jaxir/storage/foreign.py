"""Reading other people's weight files into arrays."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from jaxir.errors import JaxirError
from jaxir.io.images import check_readable


def read_pth(path: Path) -> dict[str, np.ndarray]:
    """Tensors only: no code in the file is run."""
    check_readable(path)
    try:
        import torch
    except ImportError as error:
        raise JaxirError('reading .pth files needs PyTorch: pip install ".[torch]"') from error
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
        return {
            name.removeprefix("module."): tensor.detach().float().numpy()
            for name, tensor in saved.get("model_state", saved).items()
        }
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise JaxirError(f"{path} is damaged, or holds more than tensors and numbers") from error


def read_hub_model(name: str) -> dict[str, np.ndarray]:
    """The tensors of a Hugging Face model, given its name, its folder or its safetensors file."""
    path = Path(name)
    if path.is_dir():
        path /= "model.safetensors"
    elif not path.is_file():
        from huggingface_hub import hf_hub_download

        try:
            path = Path(hf_hub_download(name, "model.safetensors"))
        except Exception as error:  # the HTTP client's errors share no base with the hub's
            raise JaxirError(
                f"could not get {name} from Hugging Face ({type(error).__name__}); "
                "give a folder that holds its model.safetensors"
            ) from error
    try:
        return load_file(path)
    except SafetensorError as error:
        raise JaxirError(f"{path} is damaged, or is not a safetensors file") from error
