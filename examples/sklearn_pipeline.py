"""Swap xlfast into a scikit-learn pipeline: only the import of the transformer changes."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from xlfast.sklearn import KNeighborsTransformer

train_images, test_images, train_labels, test_labels = train_test_split(*load_digits(return_X_y=True), random_state=0)

pipeline = make_pipeline(
    KNeighborsTransformer(n_neighbors=5),
    KNeighborsClassifier(n_neighbors=5, metric="precomputed"),
)
pipeline.fit(train_images, train_labels)
print(f"digits recognised: {pipeline.score(test_images, test_labels):.0%}")
