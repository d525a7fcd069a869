"""Fast ordinal triplet embedding (Jain, Jamieson and Nowak, 2016)."""

from tripletlab.scaling.estimators.ste import STE


class FORTE(STE):
    """Minimises a logistic loss over Gram matrices of rank ``n_components``.

    The paper projects each gradient step back to that rank. Writing the matrix as a product of
    coordinates keeps the rank without a stimulus-by-stimulus array, and makes the problem that of
    STE. ``ridge`` penalises the matrix's nuclear norm.
    """
