from glob import glob

from setuptools import find_packages, setup

PACKAGE = "sparse_tracker_ros"
NODES = ["tracker_node", "roi_selector", "follower", "camera"]

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Follow any object from one box, with no training, weights or GPU.",
    license="Apache-2.0",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    python_requires=">=3.10",
    # Only pip reads these. colcon installs none, so a robot keeps its own NumPy and OpenCV.
    install_requires=[
        "numba>=0.55",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "pyyaml",
        "rosbags>=0.11,<0.12",
        "scipy>=1.8",
        "tqdm",
    ],
    extras_require={
        "benchmark": ["matplotlib", "opencv-contrib-python-headless>=4.5"],
        "test": ["hypothesis", "psutil", "pytest", "scikit-learn"],
    },
    entry_points={
        "console_scripts": [
            *(f"{node} = {PACKAGE}.nodes.start:{node}" for node in NODES),
            f"sparse-tracker = {PACKAGE}.offline.cli:main",
        ]
    },
    zip_safe=False,
)
