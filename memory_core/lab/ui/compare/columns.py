"""A column for each strategy."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator


def side_by_side(count: int, border: bool = False) -> Sequence[DeltaGenerator]:
    place, across = st.container(key="side-by-side"), count if count <= 5 else 3
    rows = (place.columns(across, gap="xsmall", border=border) for start in range(0, count, across))
    return [column for row in rows for column in row][:count]
