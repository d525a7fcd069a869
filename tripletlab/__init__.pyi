from .analysis import analyze
from .design.active import ActiveTrials
from .design.keys import Keys
from .design.observers import AdditiveObserver, WeberObserver
from .design.presentations import Sequential, Simultaneous
from .design.protocol import Known, Practice, Protocol
from .design.sampling import AllTrials, ListedTrials, RandomTrials
from .design.tasks import (
    Choose,
    MostCentral,
    OddOneOut,
    PairRating,
    Quadruplet,
    Rank,
    Triad,
    Triplet,
)
from .devices.calibration.profile import Profile
from .devices.headset import Headset, LslGaze, Wearer
from .devices.monitor import IoHubTracker, Monitor
from .errors import DeviceError, InputError, StorageError
from .experiment import Experiment
from .inference.dimension import estimate_dimension
from .inference.quality import assess
from .inference.stability import estimate_stability, stimulus_variability
from .inference.violations import metric_violations
from .planning import plan_study
from .scaling.estimators import (
    CKL,
    FORTE,
    GNMDS,
    MLDS,
    OENN,
    SOE,
    STE,
    TSTE,
    ComparisonHC,
    Torgerson,
)
from .scaling.responses import Responses
from .stimuli.collection import Stimuli
from .stimuli.lenses import Lens, load_lens, progressive_lenses, warped_checkerboards
from .stimuli.loading import load_stimuli
from .stimuli.procedural import blobs, hue_circle, slanted_textures, tones
from .storage.export import export
from .storage.importing import import_tables
from .storage.session import Session, open_session
