include { BUNHILL_STEP as BUNHILL_GENOMIC_SELECT } from '../step'
