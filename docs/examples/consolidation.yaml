label:
  favor: "The author supports the congestion charge."
  against: "The author opposes the congestion charge."
dimensions:
  - id: traffic
    decision: keep
    name: "Traffic"
    definition: "Whether the charge reduces congestion."
    favor: "The charge will ease the traffic."
    against: "The traffic will be no better."
  - id: air
    decision: keep
    name: "Air quality"
    definition: "Whether the charge reduces pollution."
    favor: "The air will be cleaner."
    against: "The air will be no cleaner."
  - id: fairness
    decision: keep
    name: "Fairness"
    definition: "Whether the cost falls on the right people."
    favor: "It is fair that drivers pay."
    against: "It is unfair to low earners."
  - id: business
    decision: keep
    name: "Local business"
    definition: "What the charge does to shops and firms."
    favor: "Businesses will gain or cope."
    against: "Businesses will suffer."
