"""Results from other papers"""
