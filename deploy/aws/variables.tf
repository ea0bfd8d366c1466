variable "name" {
  description = "Begins the name of everything that is made, and is the metrics' System."
  type        = string
  default     = "ragsynth"
}

variable "bucket" {
  description = "The name of the bucket to make."
  type        = string
}

variable "prefix" {
  description = "The store's place in the bucket."
  type        = string
  default     = "outputs"

  validation {
    condition     = can(regex("^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", var.prefix))
    error_message = "Use letters, digits, - and _, with no slash at either end."
  }
}

variable "image" {
  description = "The Dockerfile's light target, in a registry that Fargate can pull from."
  type        = string
}

variable "image_repository_arns" {
  description = "The ECR repositories that the tasks may pull from. A public image needs none."
  type        = list(string)
  default     = []
}

variable "subnet_ids" {
  description = "Subnets with a route to the target and to AWS's own services."
  type        = list(string)
}

variable "security_group_ids" {
  description = "With none, the tasks get the network's default group."
  type        = list(string)
  default     = []
}

variable "assign_public_ip" {
  description = "Needed in a public subnet that has no NAT gateway."
  type        = bool
  default     = false
}

variable "golden_set" {
  description = "NAME or NAME@VERSION. With null, the newest set."
  type        = string
  default     = null
}

variable "target_url" {
  description = "The RAG system under test."
  type        = string
}

variable "target_key_secret_arn" {
  description = "A secret in Secrets Manager. It becomes RAG_API_KEY, and is sent as a bearer token."
  type        = string
  default     = null
}

variable "secrets" {
  description = "More variables from Secrets Manager, by name, such as RAGSYNTH_WEBHOOK."
  type        = map(string)
  default     = {}
}

variable "judge" {
  description = "The judge's id in Bedrock: a model or an inference profile."
  type        = string
}

variable "embedder" {
  description = "The embedder's id in Bedrock."
  type        = string
}

variable "environment" {
  description = "More settings, as RAGSYNTH_* variables. They override the module's own."
  type        = map(string)
  default     = {}
}

variable "schedules" {
  description = "When each job runs, in UTC."
  type = object({
    evaluate = optional(string, "cron(0 6 ? * MON *)")
    monitor  = optional(string, "cron(0 5 * * ? *)")
    prune    = optional(string, "cron(0 4 * * ? *)")
  })
  default = {}
}

variable "monitor" {
  description = "Whether to judge the logs under PREFIX/traffic/ each day."
  type        = bool
  default     = true
}

variable "keep_days" {
  description = "How long runs, cached replies and replaced objects are kept."
  type = object({
    runs         = optional(number, 730)
    cache        = optional(number, 90)
    old_versions = optional(number, 30)
  })
  default = {}
}

variable "least_faithfulness" {
  description = "An alarm goes off under this mean."
  type        = number
  default     = 0.75
}

variable "late_after_days" {
  description = "An alarm goes off when the newest complete evaluation is older than this."
  type        = number
  default     = 7.5
}

variable "emails" {
  description = "Who hears of alarms and of the budget. Each must confirm the subscription."
  type        = list(string)
  default     = []
}

variable "monthly_budget" {
  description = "US dollars, for the whole account. A warning comes at 80%. With null, no budget is made."
  type        = number
  default     = 100
}
