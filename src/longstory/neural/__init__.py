"""Encoding, fine-tuning and generation: the only importer of torch.

Modules here need torch, transformers and numpy alone, so they run on a bare GPU node.
"""
