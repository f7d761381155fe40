# Distances within an alignment. `bunhill demo evo-distance` writes this config beside its inputs.
input: aligned.fasta
evo-distance: {phylip: distances.phy, tree: tree.nwk}
