"""Trees as ONNX's own operator for them, which takes one path through each."""

import numpy as np
from onnx import numpy_helper

from headstart.estimators.onnx.graph import ML, Graph, as_array
from headstart.estimators.onnx.inputs import interpolate
from headstart.estimators.onnx.layers import translate
from headstart.networks.gates import Gates
from headstart.networks.trees import FLOOR, Trees


@translate.register
def _gates(layer: Gates, graph: Graph, x: str) -> str:
    x = graph.columns(x, np.arange(len(layer.knots)))  # without any vectors that follow
    ranks = interpolate(graph, x, as_array(layer.knots), as_array(layer.ranks))
    ranks = graph.columns(graph.cast(ranks, np.float32), layer.column)
    margins = graph.op("Sub", graph.op("Sub", ranks, layer.origin), layer.shift)
    return graph.op("Mul", margins, np.float32(layer.slope))


@translate.register
def _trees(layer: Trees, graph: Graph, x: str) -> str:
    branches, roots, values = map(as_array, (layer.branches, layer.roots, layer.values))
    node, tree = _tree_by_tree(branches, roots.ravel())
    local = np.arange(len(node)) - tree.searchsorted(tree)
    local_of, is_split = local[node.argsort()], node < len(branches)

    def each_node(of_splits: object) -> np.ndarray:
        return np.append(as_array(of_splits), np.zeros(len(values), dtype=int))[node]

    leaves = np.flatnonzero(~is_split)
    weights = values[node[leaves] - len(branches)]
    # Most leaves of a forest vote for one class. The operator wants at least one weight, though.
    leaf, output = np.nonzero(weights if weights.any() else weights == 0)
    features, feature, cut = _features(layer, graph, x)
    total = graph.op(
        "TreeEnsembleRegressor",
        features,
        domain=ML,
        n_targets=len(roots) * values.shape[1],
        nodes_treeids=tree.tolist(),
        nodes_nodeids=local.tolist(),
        nodes_modes=np.where(is_split, "BRANCH_GT", "LEAF").tolist(),
        nodes_featureids=each_node(feature).tolist(),
        nodes_values_as_tensor=numpy_helper.from_array(each_node(cut)),
        nodes_missing_value_tracks_true=each_node(layer.missing_right).tolist(),
        nodes_falsenodeids=each_node(local_of[branches[:, 0]]).tolist(),
        nodes_truenodeids=each_node(local_of[branches[:, 1]]).tolist(),
        target_treeids=tree[leaves[leaf]].tolist(),
        target_nodeids=local[leaves[leaf]].tolist(),
        target_ids=(tree[leaves[leaf]] // roots.shape[1] * values.shape[1] + output).tolist(),
        target_weights=weights[leaf, output].tolist(),
    )
    if not layer.votes:
        return total
    return graph.op("Log", graph.op("Add", graph.op("Relu", total), np.float32(FLOOR)))


def _features(layer: Trees, graph: Graph, x: str) -> tuple[str, np.ndarray, np.ndarray]:
    """The columns and an indicator for each tested value; and each split's feature and cut.

    The operator can test for equality itself, but onnxruntime merges chains of such tests, and
    then gives other results.
    """
    feature, cut, equals = map(as_array, (layer.gates.column, layer.cuts(), layer.equals))
    if not equals.any():
        return x, feature, cut
    tests, test = np.unique(np.column_stack([feature, cut])[equals], axis=0, return_inverse=True)
    values = graph.columns(x, tests[:, 0].astype(np.int64))
    indicators = graph.cast(graph.op("Equal", values, tests[:, 1]), np.float64)
    indicators = graph.op("Where", graph.op("IsNaN", values), values, indicators)
    feature = feature + len(tests)
    feature[equals] = test.ravel()
    return graph.op("Concat", indicators, x, axis=1), feature, np.where(equals, 0.5, cut)


def _tree_by_tree(branches: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All nodes and the tree of each, with a tree's nodes together and its root first."""
    nodes, trees = [roots], [np.arange(len(roots))]
    while (is_split := nodes[-1] < len(branches)).any():
        nodes.append(branches[nodes[-1][is_split]].ravel())
        trees.append(trees[-1][is_split].repeat(2))
    order = np.concatenate(trees).argsort(kind="stable")
    return np.concatenate(nodes)[order], np.concatenate(trees)[order]
