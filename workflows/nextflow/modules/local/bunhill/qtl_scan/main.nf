include { BUNHILL_STEP as BUNHILL_QTL_SCAN } from '../step'
