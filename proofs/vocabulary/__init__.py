"""Vocabulary In-Context Learning (poster)"""
