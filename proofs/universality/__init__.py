"""Universality, Function Composition, and Algorithm Emulation All In-Context"""
