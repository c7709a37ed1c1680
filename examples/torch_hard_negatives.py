"""Mine hard negatives in a torch training loop: an index replaces `(queries @ keys.T).topk(k)`."""

import torch
from torch.nn.functional import cross_entropy, normalize

import xlfast

torch.manual_seed(0)
sources = torch.randn(2000, 32)
targets = normalize(sources @ torch.randn(32, 32) + 0.5 * torch.randn(2000, 32))
encoder = torch.nn.Linear(32, 32, bias=False)
optimiser = torch.optim.Adam(encoder.parameters(), lr=0.02)

index = xlfast.Index(32, metric="cosine")
index.add(targets)

for _ in range(60):
    batch = torch.randint(len(sources), (256,))
    queries = normalize(encoder(sources[batch]))
    nearest = index.search(queries, 10).indices  # A tensor goes in, read in place, and tensors come out.
    candidates = torch.column_stack([batch, nearest])
    scores = 20 * torch.einsum("qd,qkd->qk", queries, targets[candidates])
    scores[:, 1:][nearest == batch[:, None]] = -torch.inf  # The true match is no negative.
    optimiser.zero_grad()
    cross_entropy(scores, torch.zeros_like(batch)).backward()
    optimiser.step()

best = index.search(encoder(sources), 1).indices[:, 0]
print(f"true matches found: {(best == torch.arange(len(sources))).float().mean():.0%}")
