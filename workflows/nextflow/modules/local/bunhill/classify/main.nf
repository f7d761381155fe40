include { BUNHILL_STEP as BUNHILL_CLASSIFY } from '../step'
