import streamlit as st

st.title("MAPRO")
