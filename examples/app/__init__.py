"""The Streamlit app. main.py starts it."""
