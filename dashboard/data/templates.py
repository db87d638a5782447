"""A tiny file for each common layout, to fill in."""

from typing import NamedTuple


class Template(NamedTuple):
    title: str
    file: str
    text: str


TEMPLATES = (
    Template(
        "Two classes",
        "two-classes.csv",
        "label,probability,group\n1,0.92,north\n0,0.35,south\n1,0.61,south\n0,0.08,north\n",
    ),
    Template(
        "Right or wrong, with a confidence",
        "confidence.csv",
        "correct,confidence\ntrue,0.95\nfalse,0.80\ntrue,0.62\nfalse,0.41\n",
    ),
    Template(
        "True and predicted class",
        "top-label.csv",
        "true_label,pred_label,confidence\ncat,cat,0.95\ndog,fox,0.55\nfox,fox,0.81\ndog,dog,0.47\n",
    ),
    Template(
        "A probability for each class",
        "class-probabilities.csv",
        "label,p_cat,p_dog,p_fox\ncat,0.7,0.2,0.1\ndog,0.3,0.6,0.1\nfox,0.5,0.1,0.4\n",
    ),
    Template(
        "A logit for each class",
        "class-logits.csv",
        "label,logit_0,logit_1,logit_2\n0,2.4,-0.3,-1.2\n1,0.2,1.5,-0.8\n2,1.1,-2.0,0.7\n",
    ),
    Template(
        "Models side by side",
        "models-wide.csv",
        "label,prob_forest,prob_network\n1,0.81,0.97\n0,0.32,0.12\n1,0.55,0.71\n0,0.20,0.56\n",
    ),
    Template(
        "Models one under another",
        "models-long.csv",
        "model,id,label,probability\n"
        "forest,1,1,0.81\nforest,2,0,0.32\nnetwork,1,1,0.97\nnetwork,2,0,0.12\n",
    ),
    Template(
        "Several labels at once",
        "labels-independent.csv",
        "urgent,billing,prob_urgent,prob_billing\n1,1,0.81,0.66\n0,0,0.12,0.30\n0,1,0.45,0.92\n",
    ),
    Template(
        "A language model's answers",
        "language-model.csv",
        "answer,correct,stated_confidence,token_logprobs,samples\n"
        """Paris,true,90%,"[-0.1, -0.02]","['Paris', 'Paris', 'Lyon']"\n"""
        """12,false,likely,"[-0.9]","['14', '12', '14']"\n""",
    ),
    Template(
        "Aggregated counts",
        "counts.csv",
        "probability,rows,events\n0.1,5200,480\n0.5,1300,700\n0.9,2100,1790\n",
    ),
)
