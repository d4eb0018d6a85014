"""Random forest language models (Xu and Jelinek 2004; Su, Jelinek and Khudanpur 2007)."""
